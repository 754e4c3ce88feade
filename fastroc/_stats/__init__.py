"""The mathematics: metrics, rates, curves, intervals and tests."""
