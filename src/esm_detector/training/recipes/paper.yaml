# ESM-YOLO's own protocol (Zhang et al., 2024, section 4.1). The data folder holds Vehicules1024 and Annotations1024.
size: paper
classes: [car, pickup, camping, truck, other, tractor, boat, van]
sources:
  vedai: {layout: vedai}
folds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
epochs: 300
batch: 2
optimiser: sgd
learning_rate: 0.01
stand_ins: false
crop_px: 1024
test_px: 512
