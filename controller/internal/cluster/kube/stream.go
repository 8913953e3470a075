package kube

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// protobufMagic starts an answer in protobuf.
	protobufMagic = "k8s\x00"
	// largeItem is the size on the wire from which only one item is decoded at a time. A megabyte can become forty.
	largeItem = 32 << 10
	// maxItem is several times what etcd stores.
	maxItem = 16 << 20
)

// Visit is given the objects of a list one by one, and may keep them. An error ends the list.
type Visit func(resource.Object) error

// Page makes one request of a list. It holds only one object at a time, where client-go would decode the whole answer
// first: tenants decide how large that is.
func (c *Client) Page(ctx context.Context, read model.Read, options metav1.ListOptions, visit Visit) (
	page metav1.ListMeta, err error,
) {
	var body io.ReadCloser
	err = c.inServedVersion(ctx, read.Kind, func(kind resource.Kind) (err error) {
		read.Kind = kind
		body, err = c.listRequest(read, options).Stream(ctx)
		return err
	})
	if err != nil {
		return page, err
	}
	defer body.Close()
	decoder := &listDecoder{client: c, kind: read.Kind, visit: visit}
	err = decoder.decode(bufio.NewReader(body))
	return decoder.meta, err
}

// listDecoder takes the answer to a list apart.
type listDecoder struct {
	client *Client
	kind   resource.Kind
	visit  Visit
	meta   metav1.ListMeta
}

// decode never takes an answer that was cut off for a shorter list.
func (d *listDecoder) decode(body *bufio.Reader) (err error) {
	if start, _ := body.Peek(len(protobufMagic)); string(start) == protobufMagic {
		_, _ = body.Discard(len(start)) // It has been read.
		err = d.envelope(body)
	} else {
		err = d.json(json.NewDecoder(body))
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (d *listDecoder) item(encoded []byte, unmarshal func([]byte, resource.Object) error) error {
	if len(encoded) > largeItem {
		d.client.large.Lock()
		defer d.client.large.Unlock()
	}
	obj := d.kind.New()
	if err := unmarshal(encoded, obj); err != nil {
		return fmt.Errorf("decode a %s: %w", d.kind, err)
	}
	return d.visit(obj)
}

// envelope reads a runtime.Unknown, whose field 2 is the list.
func (d *listDecoder) envelope(body *bufio.Reader) error {
	for {
		number, size, err := nextField(body)
		if err != nil {
			return err
		}
		if number == 2 {
			if err := d.protobuf(body, size); err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, body) // The connection can then be used again.
			return err
		}
		if _, err := body.Discard(size); err != nil {
			return err
		}
	}
}

// protobuf reads a list of that many bytes. In every kind's, field 1 is the metadata and field 2 an item.
func (d *listDecoder) protobuf(body *bufio.Reader, left int) error {
	for left > 0 {
		number, size, err := nextField(body)
		if err != nil {
			return err
		}
		if size > maxItem {
			return fmt.Errorf("the API server's answer has an item of %d bytes", size)
		}
		left -= protowire.SizeTag(number) + protowire.SizeBytes(size)
		encoded := make([]byte, size)
		if _, err := io.ReadFull(body, encoded); err != nil {
			return err
		}
		switch number {
		case 1:
			err = d.meta.Unmarshal(encoded)
		case 2:
			err = d.item(encoded, func(encoded []byte, obj resource.Object) error {
				return obj.(interface{ Unmarshal([]byte) error }).Unmarshal(encoded)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextField reads the head of a protobuf field that has a length, as all of an envelope's and a list's do.
func nextField(body *bufio.Reader) (number protowire.Number, size int, err error) {
	tag, err := binary.ReadUvarint(body)
	if err != nil {
		return 0, 0, err
	}
	length, err := binary.ReadUvarint(body)
	number, wireType := protowire.DecodeTag(tag)
	if size = int(length); err == nil && (wireType != protowire.BytesType || size < 0) {
		err = errors.New("the API server's answer is no list")
	}
	return number, size, err
}

func (d *listDecoder) json(body *json.Decoder) error {
	return members(body, func() error {
		key, err := body.Token()
		switch {
		case err != nil:
			return err
		case key == "metadata":
			return body.Decode(&d.meta)
		case key != "items":
			return body.Decode(new(json.RawMessage))
		}
		return members(body, func() error {
			var encoded json.RawMessage
			if err := body.Decode(&encoded); err != nil {
				return err
			}
			return d.item(encoded, unmarshalJSON)
		})
	})
}

// members calls next for each member of the JSON object or array that comes now. null has none.
func members(body *json.Decoder, next func() error) error {
	if opening, err := body.Token(); err != nil || opening == nil {
		return err
	}
	for body.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := body.Token()
	return err
}

// unmarshalJSON lets an item leave out its kind, as those of a list may.
func unmarshalJSON(encoded []byte, obj resource.Object) error {
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		return utiljson.Unmarshal(encoded, &custom.Object)
	}
	return utiljson.Unmarshal(encoded, obj)
}
