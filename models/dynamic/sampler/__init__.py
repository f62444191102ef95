"""The Kalman filter and smoother, which stand in for sampling."""
