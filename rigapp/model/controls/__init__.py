"""What a plan can set. Each kind of control is one module here, and one entry in `kinds`."""
