"""Small networks over a frozen encoder, inside the ranking systems.

encoder -> scorer -> committee -> mentions, links -> system
"""
