"""The point networks: MFPNet, and the offset-feature filter."""
