package jsonbind

import (
	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
)

// Member is one name and value of a JSON object.
type Member struct {
	Name  string
	Value jx.Raw
}

// Members keep their order and any repeats, so that Decode can still refuse an argument that is given twice.
type Members []Member

// SplitObject lists the members of a JSON object. An empty body has none.
func SplitObject(body []byte) (all Members, err error) {
	body = Trim(body)
	if len(body) == 0 {
		return nil, nil
	}
	err = ReadWhole(body, func(d *jx.Decoder) error {
		return d.Obj(func(d *jx.Decoder, name string) error {
			if len(all) == api.MaxListLength {
				return api.Errorf(api.InvalidArgument, "there are too many arguments")
			}
			value, err := RawValue(d, 1)
			all = append(all, Member{name, value})
			return err
		})
	})
	return all, err
}

// Encode writes the object.
func (all Members) Encode() []byte {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		for _, member := range all {
			e.Field(member.Name, func(e *jx.Encoder) { e.Raw(member.Value) })
		}
	})
	return e.Bytes()
}
