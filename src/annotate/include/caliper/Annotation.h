// The C++ classes for marking. They are inline over C functions, so any compiler and C++ library will do.
#ifndef CALI_ANNOTATION_H
#define CALI_ANNOTATION_H

#include <map>

#include "cali_functions.h"
#include "common/Variant.h"

namespace cali {

/// A region that lasts as long as this does. The name need not.
class ScopeAnnotation {
 public:
  explicit ScopeAnnotation(const char* name) : begun_(cali_jobcard_begin_scope(name)) {}
  ScopeAnnotation(const ScopeAnnotation&) = delete;
  ScopeAnnotation& operator=(const ScopeAnnotation&) = delete;
  ~ScopeAnnotation() { cali_jobcard_end_scope(begun_); }

 private:
  uint32_t begun_;
};

class Function : ScopeAnnotation {
 public:
  Function(const char* name) : ScopeAnnotation(name) {}
};

/// A region with iterations, until `end` or its destruction. A copy can mark iterations, but not end it.
class Loop {
 public:
  class Iteration {
   public:
    explicit Iteration(int number) { cali_jobcard_begin_iteration(number); }
    Iteration(Iteration&& other) noexcept : is_open_(other.is_open_) { other.is_open_ = false; }
    ~Iteration() {
      if (is_open_) cali_jobcard_end_iteration();
    }

   private:
    bool is_open_ = true;
  };

  Loop(const char* name) { cali_jobcard_begin_loop(name); }
  Loop(const Loop&) : is_open_(false) {}
  Loop(Loop&& other) noexcept : is_open_(other.is_open_) { other.is_open_ = false; }
  ~Loop() { end(); }

  Iteration iteration(int number) const { return Iteration(number); }
  void end() {
    if (is_open_) cali_jobcard_end_loop();
    is_open_ = false;
  }

 private:
  bool is_open_ = true;
};

/// An attribute, whose type is that of its first value. With CALI_ATTR_NESTED its values are regions.
class Annotation {
 public:
  typedef std::map<const char*, Variant> MetadataListType;

  /// Ends the annotation's innermost value when it is destroyed.
  class Guard {
   public:
    Guard(Annotation& annotation) : attribute_(annotation.attribute_) {}
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { cali_end(attribute_); }

   private:
    cali_id_t attribute_;
  };
  typedef Guard AutoScope;

  Annotation(const char* name, int properties = CALI_ATTR_DEFAULT)
      : attribute_(cali_create_attribute(name, CALI_TYPE_INV, properties)) {}
  Annotation(const char* name, const MetadataListType&, int properties = CALI_ATTR_DEFAULT)
      : Annotation(name, properties) {}

  Annotation& begin() { return begin(true); }
  Annotation& begin(const char* value) {
    cali_begin_string(attribute_, value);
    return *this;
  }
  template <class... Arguments>
  Annotation& begin(const Arguments&... value) {
    cali_jobcard_begin_value(attribute_, Variant(value...).c_variant());
    return *this;
  }
  template <class... Arguments>
  Annotation& set(const Arguments&... value) {
    cali_jobcard_set_value(attribute_, Variant(value...).c_variant());
    return *this;
  }
  void end() { cali_end(attribute_); }

 private:
  cali_id_t attribute_;
};

}  // namespace cali

#endif
