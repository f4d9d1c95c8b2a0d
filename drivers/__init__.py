"""The DAQ card, the potentiometer bank and the VISA instruments. Vendor exceptions stop here."""
