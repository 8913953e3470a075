# Everything is compiled as a release is: without cgo, and without paths. The linter, the tests and the release that
# they check then share one compilation of client-go, which takes minutes.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# The race detector needs cgo, and so a C compiler. `make test RACE=` turns it off.
RACE ?= $(shell command -v $$(go env CC) >/dev/null && echo -race)
PACKAGES ?= ./...
TESTFLAGS ?=
# How many packages are tested at once. Those with a cluster mostly wait, so four fit on two cores.
JOBS ?= 4
# Real brokers to run. Without a list, test-packets runs none, and test-brokers all.
BROKERS ?=
N ?= 1000
FAULTS ?= 200
SEED ?= $(shell date +%s)
FUZZTIME ?= 20s

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
# Not ?=, so that a stray variable in the environment pushes nothing.
IMAGE =

# The race detector makes code several times slower, so it is on only where it can find something: in the packages that
# start goroutines or share state, and in the daemon that the tests of a cluster run (see Race in test/harness).
CONCURRENT = $(shell grep -rlE --include '*.go' '^[[:space:]]+go [a-z]|"sync|/sync/|/queue"' \
	cmd controller labels metrics queue | sed 's|^|%/hedgerow/|; s|/[^/]*$$||')
SELECTED = $(or $(shell go list $(PACKAGES)),$(error PACKAGES names no package))
RACED = $(if $(RACE),$(filter $(CONCURRENT),$(SELECTED)))
# The longest start first, so that the others fill the time in which they wait.
LONGEST := %/test/e2e %/test/chaos %/test/release %/test/platforms %/test/rollout %/test/budget %/test/copies
OTHERS = $(strip $(filter $(LONGEST),$(SELECTED)) $(filter-out $(LONGEST) $(RACED),$(SELECTED)))
# Kustomize imports Go's plugin package. With cgo on, that keeps the linker from dropping unused code, and doubles the
# size of a binary. This tag leaves the import out.
LEAN := kustomize_disable_go_plugin_support
# No result is cached: `go test` cannot see that a test builds and runs the daemon.
GO_TEST = HEDGEROW_TEST_RACE=$(RACE) go test -tags $(LEAN) -count 1 -p $(JOBS) -timeout 45m $(TESTFLAGS)
define TEST_PACKETS
@[ "$$(uname)" = Linux ] || { echo 'The packet tests need network namespaces: run them on Linux.' >&2; exit 1; }
PATH="$$PATH:/usr/sbin:/sbin" go test -tags packets,$(LEAN) -count 1 -parallel 4 -timeout 30m -v ./test/packets
endef

# The linter's cache holds paths. Shared with another checkout, it gives findings about that one's files.
export GOLANGCI_LINT_CACHE ?= $(shell go env GOCACHE)-lint$(CURDIR)

LOCATE := go run ./test/tools/locate
IMAGE_BINARIES := $(DIST)/bin/linux/amd64/hedgerow $(DIST)/bin/linux/arm64/hedgerow
ARCHIVES := $(foreach platform,$(PLATFORMS),hedgerow_$(VERSION)_$(subst /,_,$(platform)).tar.gz)

.PHONY: help build image dist test test-packets test-brokers soak fuzz bench bench-offline lint demo playground FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/hedgerow
	go build -o bin/hedgerow ./cmd/hedgerow

# A release binary holds no path, time or git state, so that one source and one Go release give one result.
$(DIST)/bin/%/hedgerow: FORCE
	GOOS=$(*D) GOARCH=$(*F) go build -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION)' -o $@ ./cmd/hedgerow

image: $(IMAGE_BINARIES) ## Build the image to dist/hedgerow-image.tar, or push it to IMAGE=REGISTRY/NAME:TAG
	@go build -C test/tools/image -buildvcs=false -o "$(abspath $(DIST))/bin/image" .
	@"$(DIST)/bin/image" -version '$(VERSION)' -push '$(IMAGE)' -tarball "$(DIST)/hedgerow-image.tar" $^

dist: $(PLATFORMS:%=$(DIST)/bin/%/hedgerow) ## Write an archive for each of PLATFORMS, and checksums, to dist
	for platform in $(PLATFORMS); do \
		tar -czf "$(DIST)/hedgerow_$(VERSION)_$${platform%/*}_$${platform#*/}.tar.gz" \
			LICENSE README.md -C "$(DIST)/bin/$$platform" hedgerow || exit; \
	done
	cd "$(DIST)" && $$(command -v sha256sum || echo shasum -a 256) $(ARCHIVES) >checksums.txt

# The control plane is installed first, since `go test` would hide the progress and count the time.
test: ## Run the unit tests, and the end-to-end tests against a real API server
	@$(LOCATE) etcd kube-apiserver kube-controller-manager kubectl helm prometheus promtool crane apidiff dot >/dev/null
	@failed=0; \
	$(if $(RACED),CGO_ENABLED=1 $(GO_TEST) $(RACE) $(RACED) || failed=1;) \
	$(if $(OTHERS),$(GO_TEST) $(OTHERS) || failed=1;) \
	exit $$failed

test-packets: ## Check the policies with real packets, in network namespaces (Linux, root)
	$(TEST_PACKETS) $(if $(BROKERS),-brokers '$(BROKERS)',-skip TestBrokers) $(TESTFLAGS)

test-brokers: ## Run real brokers behind their fences; BROKERS='nats zookeeper' for some (Debian, root)
	$(TEST_PACKETS) -brokers '$(or $(BROKERS),all)' -run TestBrokers $(TESTFLAGS)

bench-offline: build ## Measure reach and plan on the manifests of 1,000 and 10,000 namespaces
	go run ./test/offline -hedgerow bin/hedgerow $(BENCHFLAGS)

soak: ## Run the chaos test for long (FAULTS=200, SEED=the time), and print memory and goroutines
	go test -v -count=1 -timeout 0 -run '^TestChaos$$' ./test/chaos -faults $(FAULTS) -seed $(SEED)

# `go test -fuzz` takes one target at a time.
fuzz: ## Fuzz each parser (FUZZTIME=20s)
	@grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s "$$(dirname "$$file")" || exit; \
	done

lint: ## Run go vet and golangci-lint
	go vet $(PACKAGES)
	linter=$$($(LOCATE) golangci-lint) && "$$linter" run $(PACKAGES)
	linter=$$($(LOCATE) golangci-lint) && cd test/tools/image && go vet . && "$$linter" run .

bench: build ## Measure the daemon beside the floor; N=1000 namespaces, BENCHFLAGS=-h for more
	@go run ./test/scale -hedgerow bin/hedgerow -n $(N) $(BENCHFLAGS)

demo: ## Watch the daemon work against a real API server
	@go run ./test/demo

playground: ## Leave a cluster and the daemon running, to try things
	@go build -o bin/demo ./test/demo
	@bin/demo -playground
