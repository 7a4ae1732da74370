"""Having a session's aircraft, from boarding to handing them back."""
