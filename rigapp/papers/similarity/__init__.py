"""The 2015 study: Tirabassi, Sevilla-Escoboza, Buldú and Masoller, Sci. Rep. 5, 10829."""
