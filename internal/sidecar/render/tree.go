package render

import (
	"slices"

	"github.com/go-faster/jx"
)

// node is a JSON value that keeps its members' order.
type node struct {
	key      string // within its parent object
	kind     jx.Type
	text     string // of a scalar
	children []node
}

func parse(d *jx.Decoder, key string) (n node, err error) {
	n = node{key: key, kind: d.Next()}
	addChild := func(d *jx.Decoder, key string) error {
		child, err := parse(d, key)
		n.children = append(n.children, child)
		return err
	}
	switch n.kind {
	case jx.Object:
		err = d.Obj(addChild)
	case jx.Array:
		err = d.Arr(func(d *jx.Decoder) error { return addChild(d, "") })
	case jx.String:
		n.text, err = d.Str()
	case jx.Null:
		err = d.Null()
	default:
		var raw jx.Raw
		raw, err = d.Raw()
		n.text = string(raw)
	}
	return n, err
}

// holdsOnly reports whether n has children, all of those kinds.
func (n node) holdsOnly(kinds ...jx.Type) bool {
	return len(n.children) > 0 &&
		!slices.ContainsFunc(n.children, func(child node) bool { return !slices.Contains(kinds, child.kind) })
}

// isRecord reports whether n is an object with no object or array in it.
func (n node) isRecord() bool {
	return n.kind == jx.Object && n.holdsOnly(jx.String, jx.Number, jx.Bool, jx.Null)
}
