# The recipe of the shipped weights. docs/detector.md gives the commands and credits the data.
size: nano
classes: [car, pickup, van, truck, bus]
steps: 27000
sources:
  thermal:
    folder: HIT-UAV-Infrared-Thermal-Dataset/normal_xml
    layout: voc
    split: train
    band: ir
    labels: {Car: car, OtherVehicle: any, DontCare: ignore}
    held_out: ["?_110_*"]  # every sequence flown at 110 m
    share: 0.42
  colour:
    folder: aerial-cars-dataset
    labels: {minibus: van}
    exclude: ["harlem-*", "DJI_0762-*"]  # other terms; a street that is kept for testing
    held_out: ["MOS7?", "MOS8?", "MOS9?"]  # one whole crossing
    scenery: [DJI_0019, DJI_0020, DJI_0028, DJI_0030, DJI_0031]
    share: 0.33
  simulated:
    folder: simulated
    held_out: ["*-0000?", "*-0001?"]
    share: 0.25
