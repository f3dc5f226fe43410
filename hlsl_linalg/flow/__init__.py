"""A typed program in, facts about each linalg call out: one abstract interpreter and its domains."""
