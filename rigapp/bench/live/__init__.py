"""The signals as they come, for the live views: the recent past, its sources, and what is read off it."""
