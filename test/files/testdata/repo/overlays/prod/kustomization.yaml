namespace: shop
resources: [../../base]
components: [../../components/walls]
labels: [{pairs: {stage: prod}, includeSelectors: true}]
replicas: [{name: web, count: 3}]
patches: [{path: web.yaml}]
replacements:
  - source: {kind: Service, name: db}
    targets: [{select: {name: web}, fieldPaths: ["spec.template.spec.containers.0.env.0.value"]}]
