"""Learning locators from examples, from a query alone, or from a language model's answers."""
