version: 1
tenants:
  acme:
    network: {internet: false}
