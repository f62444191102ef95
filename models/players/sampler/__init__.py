"""The Gibbs sampler of `PlayerRatings`, which filters each player's skill out of its moves."""
