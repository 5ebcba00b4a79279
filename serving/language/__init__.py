"""The two routes to a model's answer about a picture: vLLM over HTTP, and the embedded model."""
