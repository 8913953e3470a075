package main

import (
	"context"
	"fmt"
	"strings"

	"hedgerow.dev/hedgerow/controller/reach"
)

// followRemedy pastes what `hedgerow reach` suggests into the config, and fails unless just that connection opens.
func (d *demo) followRemedy(ctx context.Context) error {
	from, to, port := pod("blog", "posts"), pod("shop", "web"), reach.PortRange{First: 8080, Last: 8080}
	question := []string{"reach", nameOf(from), nameOf(to), "--port", fmt.Sprint(port.First)}
	d.command(append([]string{"hedgerow"}, question...)...)
	result, err := d.cluster.Hedgerow(ctx, question...)
	if err != nil {
		return err
	}
	d.sayf("%s\n", result.Stdout)
	_, remedy, found := strings.Cut(result.Stdout, "To allow it, add to the config:")
	if !found {
		return fmt.Errorf("hedgerow reach suggested no entry, and exited with code %d %s", result.Code, result.Stderr)
	}
	remedy, _, _ = strings.Cut(remedy, "\n\n")
	original := d.config
	if err := d.configure(ctx, original+strings.ReplaceAll(remedy, "\n  ", "\n")); err != nil {
		return err
	}
	neighbour := pod("blog", "orders")
	err = eventually(ctx, func() error {
		namespaces, policies, err := d.readNetwork(ctx)
		if err != nil {
			return err
		}
		network := reach.New(namespaces, policies)
		open, other := network.Ports(from, to), network.Ports(neighbour, to)
		outcome := fmt.Sprintf("With that entry, %s reaches %s on %s, and %s on %s", nameOf(from), nameOf(to), open,
			nameOf(neighbour), other)
		if !open.Equal(reach.NewPortSet(port)) || !other.IsEmpty() {
			return fmt.Errorf("%s; expected only port %d, for the first", outcome, port.First)
		}
		d.sayf("%s.", outcome)
		return nil
	})
	if err != nil {
		return err
	}
	d.sayf("Taking the entry out again.")
	return d.configure(ctx, original)
}
