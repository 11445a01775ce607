"""The ranking systems, one module a stage.

heads -> word_models -> mention_model -> boundaries -> shortlist -> ranker -> merging -> entity
"""
