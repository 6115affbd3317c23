"""The gRPC services: tokens, limits and streams."""
