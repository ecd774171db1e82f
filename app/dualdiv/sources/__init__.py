"""Where data comes from: files, web services and the demo."""
