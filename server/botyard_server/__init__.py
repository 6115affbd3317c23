"""The botyard server. Everything here is internal: its interface is the commands and the protocol."""
