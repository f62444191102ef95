"""Each function returns a Matplotlib figure, and leaves pyplot and the style as they were."""
