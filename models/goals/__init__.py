"""What every model of match scores shares: ratings, forecasts and invented leagues."""
