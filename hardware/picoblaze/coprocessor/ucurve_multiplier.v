// Multiplies in GF(2^DEGREE), a digit of `a` in each cycle, the highest first. The product is
// there in cycle number DEGREE / DIGIT, rounded up. `b` must hold until then.
`default_nettype none

module ucurve_multiplier #(
    parameter              DEGREE = 163,
    parameter [DEGREE-1:0] LOW_TERMS = 'hC9,
    parameter              DIGIT = 1
) (
    input  wire              clk,
    input  wire              resumes,  // low in a product's first cycle, and high in the others
    input  wire [DEGREE-1:0] a,
    input  wire [DEGREE-1:0] b,
    output wire [DEGREE-1:0] product
);
    localparam PADDED = (DEGREE + DIGIT - 1) / DIGIT * DIGIT;
    localparam WIDTH = DEGREE + DIGIT;

    reg  [PADDED-1:0] later_digits;
    reg  [DEGREE-1:0] last_product;
    wire [PADDED-1:0] digits = resumes ? later_digits : {{PADDED - DEGREE{1'b0}}, a};
    wire [DEGREE-1:0] partial = resumes ? last_product : {DEGREE{1'b0}};
    wire [DIGIT-1:0]  digit = digits[PADDED-1 -: DIGIT];
    wire [WIDTH-1:0]  factor = {{DIGIT{1'b0}}, b};

    // A row for each bit of the digit, summed in a balanced tree: node n adds 2n and 2n + 1.
    genvar n;
    generate
        for (n = 1; n < 2 * DIGIT; n = n + 1) begin : tree
            reg [WIDTH-1:0] sum;
            if (n < DIGIT) begin : node
                always @* sum = tree[2 * n].sum ^ tree[2 * n + 1].sum;
            end else begin : row
                always @* sum = digit[n - DIGIT] ? factor << n - DIGIT : {WIDTH{1'b0}};
            end
        end
    endgenerate

    ucurve_reducer #(.DEGREE(DEGREE), .LOW_TERMS(LOW_TERMS), .WIDTH(WIDTH)) reducer (
        .polynomial({partial, {DIGIT{1'b0}}} ^ tree[1].sum),
        .remainder(product)
    );

    always @(posedge clk) begin
        later_digits <= digits << DIGIT;
        last_product <= product;
    end
endmodule

`default_nettype wire
