"""The 2025 paper and past it: are oscillators coupled in pairs, in threes, or both?"""
