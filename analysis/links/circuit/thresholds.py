"""Every threshold of the circuit fit, with its reason. `analysis.links.decision` has the two for a link.

A score is an estimate over its standard error. Rates are shares of the circuits' angular frequency.
"""

# Whether the model holds.

FEWEST_SAMPLES = 256
"""About 15 cycles. Fewer hold too few spikes to show a diode."""
LEAST_EXPLAINED = 0.55
"""The share of the linear equation's residual that a diode must explain. Large spikes give over 0.9."""
PLAINLY_X = 0.9
"""A diode that explains so much of unfiltered x leaves no other readout worth trying."""
WORTH_TRYING = 0.3
"""The search for the readout is crude, so one that explains this much is already given a full fit."""
FILTER_EVIDENCE = 0.08
"""A filter must explain this much more. Undoing one that is not there sharpens a spike, and gains 0.03."""
MOST_FORCING = 0.004
"""Unexplained, in a radian, over the amplitude. Circuits show 0.0005, and filtered smooth Rösslers 0.01."""
MOST_B = 0.7
"""The circuit has b = 0.22, and from about 0.3 on it runs to its rails."""
MOST_RESIDUAL = 0.7
"""Of the term q a3 x. A diode that conducts only at the peaks leaves less."""
QUIET_RESIDUAL = 0.07
"""A circuit that leaves less has been damped by its links, and never reaches its knee."""
KNEE_MARGIN = 0.87
"""The share of the knee's level up to which a circuit counts as linear. It allows for a rounded knee."""
DETUNING = (0.55, 1.8)
"""A channel's strongest line, over the usual one. Beyond these it is a harmonic or a subharmonic."""
COUPLING_SCORE = 3.0
"""How far a link's phase must lie from the middle between coupling through x and through y."""
FEWEST_IN_LAYER = 3
"""Links of each kind, on a bench that couples through both. Stray capacitance can turn one or two as far."""

# What the fit expects of a bench.

LEAST_NOISE = 4e-4
"""As a share of the amplitude. Without noise, the fit would take its own rounding for evidence."""
OUTLIER = 8.0
"""A stretch with this many times the usual squared residual holds a glitch, and is dropped."""
GHOST_SCORE = 4.5
"""Noise alone gives a channel a false source of ghosting in under one fit in 1,000."""
ONE_SIDED_SCORE = 3.0
"""A link this one-sided from the circuit scanned before is tried as a ghost of its y."""
HIDDEN_GHOST_SCORE = 12.0
"""If one circuit's scores this, all are fitted anew. A ghost of 0.3 % scores 15 to 25, and synchrony 9."""
LINK_PHASE_SPREAD = 0.03
"""In radians. Parts that differ by 10 % in b leave each link such a phase of its own."""
COMMON_PHASE_SPREAD = 0.2
"""In radians. The phase that all links share is left free enough to show which variable couples."""
FILTER_SPREAD = 0.05
"""The channels' filters differ by so much, as their capacitors do."""
RINGING_STEPS = (0.02, 0.08, 0.08)
"""The likely steps of z's decay and a filter's corner and damping, which few samples hardly tell apart."""
GUESSED_DYNAMICS = 4.0
"""A first pass that finds so many times the guessed dynamical noise would cost the last one 15 % in error."""

# Errors.

SYSTEMATIC_ERROR = 0.012
"""The share of a circuit's links that can leak to other pairs, as a ghost of 1 % in a neighbour does."""
RESOLUTION = 6e-5
"""No model of a real circuit holds better than this rate."""
LEAST_MISFIT = 1.2
"""The pieces of a long stretch share their end samples, so variances come out too small by about this."""
FEEDBACK = 2.0
"""A neighbour also returns the circuit's own noise. On simulated benches that about doubles the dilution."""
LEAK_ERROR = 2.5
"""The error allowed for strength that noise hands to a similar channel, in units of its first-order size."""
DILUTION_ERROR = 1.2
"""The same for the strength that a link loses by it."""
STAGE_GAIN_ERROR = 0.06
"""A strength read from the variable that does not couple carries the ratio of two circuits' stage gains."""
SHARED_ERROR = 0.5
"""The correlation of the errors of fits to x and to y, which share the dynamics' noise but not the card's."""

# The screen of a wide bench.

MOST_UNSCREENED = 16
"""Up to so many circuits, fitting every pair costs no more than choosing among them."""
CANDIDATE_SCORE = 3.2
"""A pair that the screen scores higher is fitted exactly. It would have to err by a third to lose a link."""
FIRST_CANDIDATE_SCORE = 2.0
"""The same on the short first piece, where the links that are still left out swell the errors."""
CANDIDATE_MARGIN = 7.0
"""So is a pair within so many errors of the weakest link. Four rule it out, and the rest is for safety."""
CANDIDATE_DILUTION = 0.1
"""So is a pair of which noise would hide this share, since the screen leaves that effect out."""

# Circuits that were not recorded.

SUSPECT_FORCING = 2.5
"""A circuit with so many times the quietest ones' unexplained forcing is tested for an outside drive."""
SUSPECT_MISFIT = 1.7
"""So is one whose errors had to be widened by this. Suspecting one wrongly only costs time."""
SUSPECT_SPREAD = 0.2
"""So is one with a link that differs from the usual one by this share, which is twice the parts' spread."""
ASYMMETRY = 0.35
"""Gains and parts make the two directions of a two-way link differ by less than this share."""
DRIVEN_SCORE = 5.0
"""By which the other channels' main bands must improve a circuit's fit, for it to count as driven."""
SYNCHRONY_ALLOWANCE = 20.0
"""Near synchrony those bands also average the card's noise, and gain up to this times its share."""
PLAIN_FORCING = 4.0
"""So many times the quietest circuits' forcing is more than synchrony explains, or the screen allows for."""
STAND_IN_SCORE = 10.0
"""A recorded circuit that stands in for a missing one scores up to 7. Above this, a one-way link is real."""

# The verdict.

MOST_NOISE_SHARE = 0.6
"""Where noise is more of what tells a circuit's neighbours apart, a first-order correction fails."""
ALIKE_NOISE_SHARE = 0.03
"""From this share on, open pairs are put down to synchrony and not to a weak coupling."""
MOST_GHOST = 0.5
"""A channel that is mostly another one is a floating input, and no circuit."""
REPULSION_SCORE = -6.0
"""No link has a negative strength, so one this far below zero shows a fault in the model."""
STRONG = 0.02
"""Links above this rate can pull circuits into step."""
LOCKING = 0.06
"""Links above this rate hold them nearly in step, where the errors are least sure."""
LOCKED_SCORE = 6.5
"""There a link must score this to be sure."""
SYNCHRONISED_SCORE = 8.0
"""Beyond `MOST_NOISE_SHARE` it must score this, and show both ways. False links there score up to 7.7."""
MOST_DILUTION = 0.5
"""Nor may noise hide more of it than this. Such a pair is mostly noise, and can score 10 without a link."""
BLIND = 0.002
"""Errors above this rate could hide a whole network, so "no links" is not said."""
