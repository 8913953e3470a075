resources: [labels.yaml]
