"""Turns files, streams and the traffic of links into messages."""
