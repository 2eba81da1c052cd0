# The recipe of the shipped MIRNet. docs/low-light.md gives the command, and docs/model-card.md credits the data.
size: small
steps: 6000
learning_rate: 0.002
checkpoints: 2
sources:
  colour:
    folder: aerial-cars-dataset
    exclude: ["harlem-*", "DJI_0762-*"]  # other terms; a street that is kept for testing
    held_out: ["MOS[789]?"]
    share: 0.6
  simulated: {folder: simulated, include: ["*0"], share: 0.15}
  farms: {folder: odm_data_seneca/images, include: ["*[05]"], share: 0.1}
  building_site: {folder: odm_data_caliterra/images, include: ["*[048]"], share: 0.15}
