"""The protocol's messages and stubs, generated from protos/."""
