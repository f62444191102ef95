"""From ratings to the chances in a tournament, one event ahead or many."""
