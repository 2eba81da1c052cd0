# The recipe of the shipped re-identification weights. docs/reidentification.md gives the commands.
size: small
steps: 6000
learning_rate: 0.004
checkpoints: 2
sources:
  simulated: {folder: simulated, held_out: ["1-0000?-*"], share: 0.4}
  gazebo: {folder: gazebo, held_out: ["town2-18-*"], share: 0.25}
  thermal: {folder: crops/thermal, held_out: ["?_110_*"], share: 0.15}
  colour: {folder: crops/colour, held_out: ["MOS[789]?-*"], share: 0.2}
