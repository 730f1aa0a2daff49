"""Chat models of any provider, behind one interface and one spend meter."""
