"""What every layer shares: options, replies, errors, names and configuration."""
