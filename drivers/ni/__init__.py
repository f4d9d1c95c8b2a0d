"""An NI multifunction card, through nidaqmx."""
