// Fits a 32-bit host port to memories of any width up to 256 bits.
//
// An address is {memory, word, lane}, and a lane is 32 bits of a word. The host writes the upper
// lanes of a word first: lane 0 stores the whole word. A read answers in the next cycle.
// While the core is busy, writes are ignored and reads give zero.
`default_nettype none

module ucurve_host #(
    parameter WORD_BITS = 32  // of the widest memory
) (
    input  wire                 clk,
    input  wire                 busy,
    input  wire [20:0]          host_address,
    input  wire                 host_write,
    input  wire [31:0]          host_in,
    output wire [31:0]          host_out,

    output wire [1:0]           memory,
    output wire [15:0]          address,
    output wire                 write,
    output wire [WORD_BITS-1:0] word_in,
    input  wire [WORD_BITS-1:0] word_out  // what the last cycle's memory and address named
);
    wire [2:0] lane = host_address[2:0];
    reg  [2:0] lane_read = 3'd0;
    reg        may_read = 1'b0;

    assign memory = host_address[20:19];
    assign address = host_address[18:3];
    assign write = host_write && !busy && lane == 3'd0;

    always @(posedge clk) begin
        lane_read <= lane;
        may_read <= !busy;
    end

    wire [255:0] lanes_out;
    assign host_out = may_read && !busy ? lanes_out[32 * lane_read +: 32] : 32'd0;

    genvar i;
    generate
        for (i = 0; i < 256; i = i + 1) begin : bits
            if (i >= WORD_BITS) begin : absent
                assign lanes_out[i] = 1'b0;
            end else if (i < 32) begin : direct
                assign lanes_out[i] = word_out[i];
                assign word_in[i] = host_in[i];
            end else begin : staged
                reg held = 1'b0;
                always @(posedge clk)
                    if (host_write && {29'd0, lane} == i / 32) held <= host_in[i % 32];
                assign lanes_out[i] = word_out[i];
                assign word_in[i] = held;
            end
        end
    endgenerate

    wire unused = &{1'b0, host_in};
endmodule

`default_nettype wire
