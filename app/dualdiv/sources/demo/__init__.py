"""The demo's data: real artists with model-labelled tags, and simulated listeners."""

from dualdiv.sources.demo.loading import load_demo

__all__ = ["load_demo"]
