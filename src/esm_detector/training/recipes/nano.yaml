# The recipe of the shipped weights. docs/model-card.md gives the commands and credits the data.
size: nano
classes: [car, pickup, van, truck, bus]
steps: 63500
compiled: true
checkpoints: 10
learning_rate: 0.004
cutouts: simulated/cutouts
sources:
  thermal:
    folder: HIT-UAV-Infrared-Thermal-Dataset/normal_xml
    band: ir
    labels: {Car: car, OtherVehicle: any}
    exclude: ["1_130_90_0_040[567]?"]  # people are labelled as cars in these
    held_out: ["?_110_*"]  # every sequence flown at 110 m
    share: 0.52
    own_size_share: 0.65
  colour:
    folder: aerial-cars-dataset
    split: all
    band: rgb
    labels: {minibus: van}
    exclude: ["harlem-*", "DJI_0762-*"]  # other terms; a street that is kept for testing
    held_out: ["MOS7?", "MOS8?", "MOS9?"]  # one whole crossing
    scenery: [DJI_0019, DJI_0020, DJI_0028, DJI_0030, DJI_0031]
    share: 0.23
    own_size_share: 0.1
    pasted_share: 0.35
  simulated:
    folder: simulated
    held_out: ["*-0000?", "*-0001?"]
    share: 0.13
    own_size_share: 0
  gazebo:
    folder: gazebo
    held_out: ["town2-18-*"]  # one whole world
    share: 0.13
    own_size_share: 0
  # Real ground in which a model found no vehicle.
  farms:
    folder: odm_data_seneca/images
    layout: empty
    band: rgb
    metres_per_pixel: 0.028
    include: ["IMG_044[9]", "IMG_045[01237]", "IMG_046[45]", "IMG_047[89]", "IMG_050[3]", "IMG_051[459]", "IMG_052[1]",
              "IMG_053[3]", "IMG_054[04]", "IMG_055[49]", "IMG_056[4]", "IMG_058[5]", "IMG_059[5679]", "IMG_0606"]
    share: 0.035
    own_size_share: 0
    pasted_share: 0.9
  building_site:
    folder: odm_data_caliterra/images
    layout: empty
    band: rgb
    metres_per_pixel: 0.02
    include: ["IMG_935[68]", "IMG_93[678][02468]", "IMG_939[0248]", "IMG_940[02468]", "IMG_941[68]", "IMG_942[04]"]
    share: 0.05
    own_size_share: 0
    pasted_share: 0.9
  autumn:
    folder: odm_data_garfield_msp/rgb
    layout: empty
    band: rgb
    metres_per_pixel: 0.035
    include: ["*_0003_*", "*_0093_*", "*_0182_*"]
    share: 0.015
    own_size_share: 0
    pasted_share: 0.9
  dunes:
    folder: odm_data_copr/images
    layout: empty
    band: rgb
    metres_per_pixel: 0.015  # coarser than they are, so that shrubs are as large as cars
    include: ["*[05]"]
    share: 0.02
    own_size_share: 0
    pasted_share: 0.9
