"""Draw the plain data of `rigapp.studies.presentation` on the screen. Files are drawn by `rigapp.output`."""
