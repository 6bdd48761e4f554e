"""`check_sites`: asks for one page of each site at its public address, and records whether Linkloom sent it."""
