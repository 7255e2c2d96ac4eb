"""Builds the grey patches' mean texture and the artificial driver from unwrapped photographs."""
