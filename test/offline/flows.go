//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	flowsTarget    = 1.5 // of decoding
	flowsMemory    = 200 // MiB
	flowNamespaces = 100
)

// A synthetic record, with the fields and the size of one from `hubble observe -o json`.
const (
	hubbleRecord = `{"flow":{"time":"%[1]s","verdict":"FORWARDED","ethernet":{"source":"02:00:00:00:00:01",` +
		`"destination":"02:00:00:00:00:02"},"IP":{"source":"%[2]s","destination":"%[3]s","ipVersion":"IPv4"},` +
		`"l4":{"TCP":{"source_port":%[4]d,"destination_port":%[5]d,"flags":{"ACK":true}}},"source":%[6]s,` +
		`"destination":%[7]s,"Type":"L3_L4","node_name":"node-1","event_type":{"type":4},"traffic_direction":"INGRESS",` +
		`"trace_observation_point":"TO_ENDPOINT",%[8]s"Summary":"TCP Flags: ACK"},"node_name":"node-1",` +
		`"time":"%[1]s"}` + "\n"
	hubblePod = `{"ID":881,"identity":3418,"namespace":"ns-%[1]d","labels":["k8s:app=app-%[2]d",` +
		`"k8s:io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name=ns-%[1]d",` +
		`"k8s:io.cilium.k8s.policy.cluster=default","k8s:io.cilium.k8s.policy.serviceaccount=app-%[2]d",` +
		`"k8s:io.kubernetes.pod.namespace=ns-%[1]d","k8s:version=v1"],"pod_name":"app-%[2]d-%08[3]x-x7k2p"}`
)

// writeFlows has each workload call one in the next namespace of its tenant. Every record has a client port of its
// own, and all pods are replaced after each 10,000 records. Half are replies, and an eighth do not say what they are.
func writeFlows(path string, records int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	for i := range records {
		namespace, app, generation := random.IntN(flowNamespaces), random.IntN(workloads), i/10_000
		next := namespace/tenantSize*tenantSize + (namespace+1)%tenantSize
		var ips, pods [2]string
		for j, n := range []int{namespace, next} {
			ips[j], pods[j] = fmt.Sprintf("10.%d.%d.%d", generation%256, n, app), fmt.Sprintf(hubblePod, n, app, generation)
		}
		ports, from := [2]int{32768 + random.IntN(28000), 8080}, random.IntN(2)
		mark := fmt.Sprintf(`"is_reply":%t,`, from == 1)
		if i%8 == 0 {
			mark = ""
		}
		when := time.Unix(1_770_000_000, int64(i)*1_000_001).UTC().Format(time.RFC3339Nano)
		fmt.Fprintf(out, hubbleRecord, when, ips[from], ips[1-from], ports[from], ports[1-from],
			pods[from], pods[1-from], mark)
	}
	return errors.Join(out.Flush(), file.Close())
}

// decodeFlows is the yardstick: it streams the records through package json, and keeps not even a field.
func decodeFlows(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	for records := 0; ; records++ {
		if err := decoder.Decode(&struct{}{}); errors.Is(err, io.EOF) {
			fmt.Println(records, "records")
			return nil
		} else if err != nil {
			return err
		}
	}
}

// flows measures the whole of plan, on a cluster so small that the log is nearly all of its work.
func (b bench) flows(records int) error {
	dir, log := filepath.Join(b.dir, "small"), filepath.Join(b.dir, "flows.json")
	err := errors.Join(writeCluster(dir, flowNamespaces, strings.NewReplacer()), writeFlows(log, records))
	if err != nil {
		return err
	}
	printHeading("records")
	var decode, plan cost
	err = b.measureInTurn([]command{
		{records, "decode", []string{b.self, "-decode-flows", log}, 0, fmt.Sprint(records, " records"), &decode},
		{records, "flows", []string{b.binary, "plan", "-f", dir, "--config", b.changed, "--flows", log, "-o", "json"},
			1, fmt.Sprintf(`"duplicate": %d,`, records-flowNamespaces*workloads), &plan},
	})
	if err != nil {
		return err
	}
	fmt.Println()
	if !compare("flows / decode", plan, decode, flowsTarget, false) || plan.memory >= flowsMemory {
		return fmt.Errorf("the flow log took over %g times its decoding, or over %d MiB", flowsTarget, flowsMemory)
	}
	return nil
}
