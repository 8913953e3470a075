package kustomize

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// The limits of one kustomization, in which a base counts as often as it is included.
const (
	maxParts   = 2000
	maxObjects = 2000
	maxBytes   = 32 << 20
	maxSteps   = 200_000_000
)

// keyPairsPerStep is how many pairs of a map's keys the YAML library compares in the time that two objects take.
const keyPairsPerStep = 20

// cost is what rendering a kustomization will take. The library renders a base anew each time that it is included, and
// compares every object with every other at each level, and again for each patch.
type cost struct {
	parts, objects, bytes int
	// passes counts the patches and the like that are yet to be multiplied into steps.
	passes int
	steps  int
}

// measure checks YAML against the limits of every text, adds its size, and counts its documents and their items.
func (c *cost) measure(text []byte) (objects int, err error) {
	size := 0
	for doc, unreadable := range document.Read(text) {
		n := 0
		if unreadable == nil {
			n, unreadable = countObjects(doc.Root, 0)
		}
		if unreadable != nil {
			return 0, fmt.Errorf("%w; %s", unreadable, unreadable.Advice(text))
		}
		objects, size = objects+n, size+doc.Size
		c.steps += keyPairs(doc.Root) / keyPairsPerStep
	}
	c.bytes += max(0, size-len(text)) // Aliases make it larger than its file.
	return objects, nil
}

func keyPairs(n *yaml.Node) (pairs int) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if keys := len(n.Content) / 2; n.Kind == yaml.MappingNode {
		pairs = keys * keys
	}
	for _, child := range n.Content {
		pairs += keyPairs(child)
	}
	return pairs
}

func countObjects(n *yaml.Node, depth int) (objects int, err *document.Error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	var items *yaml.Node
	isList := false
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			switch pair[0].Value {
			case "kind":
				isList = strings.HasSuffix(pair[1].Value, "List")
			case "items":
				items = pair[1]
			}
		}
	}
	if !isList || items == nil {
		return 1, nil
	}
	if depth == document.MaxListDepth {
		return 0, document.ListsTooDeep(n.Line)
	}
	for _, item := range items.Content {
		n, err := countObjects(item, depth+1)
		if err != nil {
			return 0, err
		}
		objects += n
	}
	return objects, nil
}

func (c *cost) include(part cost) {
	c.parts += part.parts
	c.objects += part.objects
	c.bytes += part.bytes
	c.passes += part.passes
	c.steps += part.steps
}

// settle adds the kustomization's own level. A component's passes are over the objects of whatever includes it, so it
// hands them on.
func (c *cost) settle(component bool) {
	c.parts++
	c.passes++
	c.steps += c.passes * c.objects * c.objects
	if !component {
		c.passes = 0
	}
}

func (c *cost) check() error {
	var excess string
	switch {
	case c.parts > maxParts:
		excess = fmt.Sprintf("it includes more than %d kustomizations", maxParts)
	case c.objects > maxObjects:
		excess = fmt.Sprintf("it has more than %d objects", maxObjects)
	case c.bytes > maxBytes:
		excess = fmt.Sprintf("it is larger than %d MiB", maxBytes>>20)
	case c.steps > maxSteps:
		excess = fmt.Sprintf("its objects, patches and large maps take more than %d million steps", maxSteps/1_000_000)
	default:
		return nil
	}
	return fmt.Errorf("%s, counting a base each time that it is included; give -f its parts, or the output of kustomize",
		excess)
}
