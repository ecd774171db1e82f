"""Fetch a listener, their friends and their artists from Last.fm or ListenBrainz."""
