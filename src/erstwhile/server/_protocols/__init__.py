"""The three APIs that the proxy speaks. Each passes to the same API at the model's URL."""
