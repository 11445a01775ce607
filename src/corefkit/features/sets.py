"""The named sets of features. Stored models depend on these names and their order."""

from corefkit.errors import CorefkitError  # noqa: I001

# Importing a module registers its features, and a group lists them in this order.
from corefkit.features import soon, clusters, discourse, wording, attributes, layout  # noqa: F401
from corefkit.features.registry import BUILT_IN, Feature, named_set

_SOON_2001 = """
    sentence_distance i_pronoun j_pronoun string_match j_definite j_demonstrative number_agreement
    semantic_class_agreement gender_agreement both_proper_names alias apposition
"""
_SOON = """
    hobbs_rank animacy_agreement binding nested same_maximal_np word_distance mention_distance
"""
_NG_CARDIE = """
    pronoun_match name_match nominal_match head_match modifier_match shared_words i_role j_role
    same_role predicate_nominal j_determiner
"""
_SOON_PLUS = """
    j_word j_role j_determiner i_kind i_role i_determiner lemma_match new_words name_overlap
    same_voice compatible i_semantic_class salience_rank repeat_distance compatible_subjects
    core_match head_match abbreviation participant_match
"""
# Ng and Cardie's features that others here repeat are left out, because each one costs time.
# So is `genre`, which overfits on a corpus of OntoGUM's size.
_RICH = """
    string_match sentence_distance j_demonstrative number_agreement semantic_class_agreement
    gender_agreement alias animacy_agreement binding nested same_maximal_np word_distance
    mention_distance nominal_match head_match modifier_match shared_words i_role j_role same_role
    predicate_nominal j_determiner

    i_kind j_kind i_word j_word i_form j_form i_determiner i_words_before_head j_words_before_head
    i_words_after_head j_words_after_head i_coordination j_coordination i_rest_of_name
    j_rest_of_name i_number j_number i_semantic_class j_semantic_class i_entity_label j_entity_label
    i_pleonastic j_pleonastic i_in_chain j_in_chain i_right_span j_right_span i_anaphoric
    j_anaphoric i_clause_depth j_clause_depth i_recent_repeats j_recent_repeats i_coming_repeats
    j_coming_repeats i_place_in_sentence j_place_in_sentence i_place_in_document i_dependency
    j_dependency i_governor_tag j_governor_tag i_governor_dependency j_governor_dependency i_verb
    j_verb i_next_tag j_next_tag j_previous_word i_quoted j_quoted i_vocative j_vocative

    lemma_match core_match stem_match head_inclusion new_words dropped_words numeral_match
    first_word_match head_rarity name_overlap nickname abbreviation described_as same_supersense
    demonym gender_evidence head_similarity phrase_similarity governor_similarity argument_fit
    pronoun_fit pronoun_profile same_governor same_neighbours

    compatible_distance compatible_subjects compatible repeats_between superseded repeat_distance
    commands own_subject conjuncts same_owner same_host same_speaker same_voice turn_distance
    quotation_distance speech_role same_participant attribution corpus quick_sieve_pass
"""
_LAYOUT = """
    paragraph_distance i_place_in_paragraph j_place_in_paragraph i_sentence_mark j_sentence_mark
    named_at_start named_in_opening named_beside
"""
_CLUSTERS = """
    cluster_size own_cluster_size cluster_names own_cluster_names cluster_nominals
    own_cluster_nominals cluster_subjects cluster_pronoun_match cluster_gender cluster_number
    cluster_animacy cluster_recency cluster_activity opens_cluster cluster_nesting cluster_binding
    cluster_owners cluster_hosts cluster_speaks cluster_hears cluster_talks_to cluster_new_words
    cluster_new_head cluster_new_name cluster_alias cluster_similarity
"""
# With `soon-plus` and `ng-cardie`, these read nothing but what Universal Dependencies give.
_UNIVERSAL = """
    j_kind i_word i_form j_form i_words_before_head j_words_before_head i_words_after_head
    j_words_after_head i_coordination j_coordination i_number j_number j_semantic_class
    i_clause_depth j_clause_depth i_recent_repeats j_recent_repeats i_coming_repeats
    j_coming_repeats i_place_in_sentence j_place_in_sentence i_place_in_document i_quoted j_quoted
    stem_match head_inclusion dropped_words first_word_match same_governor same_neighbours
    compatible_distance repeats_between superseded commands own_subject same_host same_speaker
    turn_distance quotation_distance
"""

SOON_2001 = named_set("soon-2001", _SOON_2001.split())
SOON = named_set("soon", [*SOON_2001, *_SOON.split()])
NG_CARDIE = named_set(
    "ng-cardie", [*(one for one in SOON if one != "string_match"), *_NG_CARDIE.split()]
)
SOON_PLUS = named_set("soon-plus", [*SOON, *_SOON_PLUS.split()])
RICH = named_set("rich", _RICH.split())
ENTITY = named_set("entity", [*RICH, *_CLUSTERS.split()])
LAYOUT = named_set("layout", _LAYOUT.split())
UNIVERSAL = named_set("universal", dict.fromkeys([*SOON_PLUS, *NG_CARDIE, *_UNIVERSAL.split()]))


def for_language(features: list[Feature], language: str) -> list[Feature]:
    """The features, unless one of them needs English's word lists, tags or vectors."""
    built_in = [one.name for one in features if one is BUILT_IN.get(one.name)]
    lacking = [name for name in built_in if name not in (*UNIVERSAL, "genre", "corpus")]
    if lacking and language != "en":
        raise CorefkitError(
            f"The language {language!r} cannot have {', '.join(lacking)}, which only English has. "
            "`corefkit features universal` lists the features that every language has."
        )
    return features
