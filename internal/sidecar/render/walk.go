package render

import (
	"iter"

	"github.com/go-faster/jx"
)

// These functions walk valid JSON without copying it. A value of another type has no members or entries.

func members(object jx.Raw) iter.Seq2[string, jx.Raw] {
	return func(yield func(string, jx.Raw) bool) {
		d := jx.DecodeBytes(object)
		all, err := d.ObjIter()
		for err == nil && all.Next() {
			name := string(all.Key())
			value, err := d.Raw()
			if err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// member is nil if the object has none of that name.
func member(object jx.Raw, name string) jx.Raw {
	for own, value := range members(object) {
		if own == name {
			return value
		}
	}
	return nil
}

func entries(array jx.Raw) iter.Seq[jx.Raw] {
	return func(yield func(jx.Raw) bool) {
		d := jx.DecodeBytes(array)
		all, err := d.ArrIter()
		for err == nil && all.Next() {
			value, err := d.Raw()
			if err != nil || !yield(value) {
				return
			}
		}
	}
}

// leaves gives each value that is not an object, under a path such as sizing.risk.
func leaves(value jx.Raw, path string) iter.Seq2[string, jx.Raw] {
	return func(yield func(string, jx.Raw) bool) { walkLeaves(value, path, yield) }
}

func walkLeaves(value jx.Raw, path string, yield func(string, jx.Raw) bool) bool {
	if value.Type() != jx.Object {
		return yield(path, value)
	}
	for name, child := range members(value) {
		if !walkLeaves(child, join(path, name), yield) {
			return false
		}
	}
	return true
}
