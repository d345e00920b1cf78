"""Put a model to the test: descriptions, differences, backtests, stress runs and model cards."""
