package cloud

import "github.com/tidwall/sjson"

// Rewrite returns the body of a request as the clouds take it: with the version
// of the API in it, and without the fields that the address stands for.
func Rewrite(body []byte, version string, omit ...string) (_ []byte, err error) {
	for _, field := range omit {
		if body, err = sjson.DeleteBytes(body, field); err != nil {
			return nil, err
		}
	}
	// Setting a new field with sjson would scan the whole conversation.
	return append([]byte(`{"anthropic_version":"`+version+`",`), body[len("{"):]...), nil
}
